"""llama.cpp's server, tuned for the time to a reply's first token on a few shared cores.

It runs as a child process, because the binding holds the interpreter's lock while it loads and
cannot be stopped while a request is open. The child lives until its standard input closes, so it
never outlives the service. It imports nothing of ours, which keeps its start short.
"""

import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass
from typing import Any

READY = "ready"

# A batch cannot be interrupted. Prompts are read as fast at 16 as at 32, and 15% slower at 8.
BATCH_TOKENS = 16
# How long a thread spins at a barrier before it sleeps. Never spinning cost a third of the speed;
# this is as quick as OpenMP's default of 300,000, and frees a core sooner for speech.
SPINS = 3000
MAX_THREADS = 8


@dataclass(frozen=True)
class Options:
    model: str
    socket: str
    slots: int
    slot_tokens: int
    compact_keys: bool
    verbose: bool


def spawn(options: Options) -> subprocess.Popen[str]:
    """The child prints one line: `READY`, or a cause and a fix. On a bad model it only exits."""
    return subprocess.Popen(
        [sys.executable, "-P", __file__, json.dumps(asdict(options))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={"GOMP_SPINCOUNT": str(SPINS), **os.environ},
    )


def thread_budget(cpus: int) -> int:
    """Half the logical CPUs: the rest are hyperthreads or slow cores, and speech needs some."""
    return min(max(cpus // 2, 2), cpus, MAX_THREADS)


def _usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):  # not on macOS
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _parameters(llama: Any, options: Options) -> Any:
    params = llama.CommonParams()
    params.model.path = options.model
    params.hostnames = [options.socket]
    params.port = 1  # unused by a Unix socket, but 0 would ask for a free TCP port
    params.ui = False
    params.verbosity = 3 if options.verbose else 1  # 1 is errors only

    params.n_parallel = options.slots
    params.n_ctx = options.slots * options.slot_tokens
    params.kv_unified = False  # or each slot's attention would run over the other's tokens too
    params.cache_idle_slots = False
    params.cache_ram_mib = 0  # the slots are the cache; the default keeps 8 GiB of old prompts
    params.fit_params = False
    params.warmup = False  # the service does that, with a prompt that is worth keeping

    params.n_batch = params.n_ubatch = BATCH_TOKENS
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = thread_budget(_usable_cpus())
    params.cpuparams.poll = params.cpuparams_batch.poll = 0  # for builds without OpenMP
    # Weights are repacked for the CPU, so a mapped file would be resident twice.
    params.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # At 1,800 tokens of context, plain attention on 8-bit keys starts a reply 30% sooner than
    # flash attention and writes it 35% faster. On an empty context it is 10% slower.
    params.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    if options.compact_keys:
        params.cache_type_k = llama.ggml_type.GGML_TYPE_Q8_0
    return params


def _serve(options: Options) -> None:
    service = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # all that llama.cpp prints goes to the log
    try:
        import xllamacpp
    except ImportError as error:
        print(
            f"llama.cpp cannot start: {error}. Install OpenMP (`apt install libgomp1`), "
            "or use another server with --llm-url.",
            file=service,
        )
        return
    _server = xllamacpp.Server(_parameters(xllamacpp, options))  # serves while it is held
    try:
        print(READY, file=service)
        sys.stdin.read()
    finally:
        os._exit(0)  # an orderly stop would wait for every client to hang up


if __name__ == "__main__":
    _serve(Options(**json.loads(sys.argv[1])))
