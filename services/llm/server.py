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

# A batch cannot be interrupted, so a question may wait for one. On a CPU, prompts are read 12%
# slower at this size than at 16 or more.
CPU_BATCH_TOKENS = 8
# How long a thread spins at a barrier before it sleeps. Beside a busy neighbour, the thread that it
# waits for may need its core: writing then takes 1.5 times as long with 3,000 spins, and 9 times
# with OpenMP's default of 300,000.
SPINS = 200


@dataclass(frozen=True)
class Options:
    model: str
    socket: str
    slots: int
    slot_tokens: int
    threads: int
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


def _has_a_gpu(llama: Any) -> bool:
    kinds = llama.ggml_backend_dev_type
    gpus = kinds.GGML_BACKEND_DEVICE_TYPE_GPU, kinds.GGML_BACKEND_DEVICE_TYPE_IGPU
    return any(device["type"] in gpus for device in llama.get_device_info())


def _parameters(llama: Any, options: Options) -> Any:
    params = llama.CommonParams()
    params.model.path = options.model
    params.hostnames = [options.socket]
    params.port = 1  # unused by a Unix socket, but 0 would ask for a free TCP port
    params.ui = False
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.verbosity = 3 if options.verbose else 1  # 1 is errors only

    params.n_parallel = options.slots
    params.n_ctx = options.slots * options.slot_tokens
    params.kv_unified = False  # or each slot's attention would run over the other's tokens too
    params.cache_idle_slots = False
    params.cache_ram_mib = 0  # the slots are the cache; the default keeps 8 GiB of old prompts
    params.warmup = False  # the service does that, with a prompt that is worth keeping

    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options.threads
    params.cpuparams.poll = params.cpuparams_batch.poll = 0  # for builds without OpenMP
    params.fit_params = _has_a_gpu(llama)  # offloads as many layers as its memory holds
    if params.fit_params:
        return params

    params.n_batch = params.n_ubatch = CPU_BATCH_TOKENS
    # Weights are repacked for the CPU, so a mapped file would be resident twice.
    params.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # At 500 tokens of context, flash attention is a fifth slower. Keys of 8 bits would be 5%
    # quicker, but shifting them after a trim stalls the model for over twice as long.
    params.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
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
