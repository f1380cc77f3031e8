"""The summary of the conversation's usage that is printed at exit."""

from schemas.usage import UsageChanged
from services.cli.console.dialogue import ConsoleLine


def summary(usage: UsageChanged) -> list[ConsoleLine]:
    lines = []
    for total in usage.totals:
        amounts = {
            "tokens in": total.prompt_tokens,
            "tokens out": total.completion_tokens,
            "seconds of audio": round(total.audio_s),
            "searches": total.searches,
        }
        used = ", ".join(f"{what} {amount:,}" for what, amount in amounts.items() if amount)
        lines.append(ConsoleLine("note", f"Usage of {total.name}: {used or 'none'}."))
    if usage.costs:
        lines.append(ConsoleLine("note", f"Estimated cost: {sum(usage.costs.values()):,.4f}."))
    return lines
