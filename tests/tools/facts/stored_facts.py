from services.tools.facts.arguments import Remember


def store_facts(talk, *texts):
    for text in texts:
        talk.command(Remember(fact=text), f"Remember that {text}.")
    talk.wait(2)  # so that what follows is a turn of its own


def facts(talk):
    return [fact.text for fact in talk.state.facts]
