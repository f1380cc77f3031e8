"""llama.cpp's server, tuned for the time to a reply's first token on a few shared cores."""

import os
from pathlib import Path
from typing import Any

from services.runtime.chat_endpoint import (
    BACKGROUND_SLOT,
    CONVERSATION_SLOT,
    EMBEDDED_CONTEXT_TOKENS,
)
from services.runtime.service import Unavailable

# A batch cannot be interrupted. Prompts are read as fast at 16 as at 32, and 15% slower at 8.
BATCH_TOKENS = 16
# How long a thread spins at a barrier before it sleeps. Never spinning cost a third of the speed;
# this is as quick as OpenMP's default of 300,000, and frees a core sooner for speech.
SPINS = 3000
MOST_THREADS = 8


def thread_budget(cpus: int) -> int:
    """Half the logical CPUs: the rest are hyperthreads or slow cores, and speech needs some."""
    return min(max(cpus // 2, 2), cpus, MOST_THREADS)


def start_server(model: Path, socket: Path, *, compact_keys: bool, verbose: bool) -> object:
    """It serves on threads of its own for as long as the result is held."""
    llama = _import_llama()
    params = llama.CommonParams()
    params.model.path = str(model)
    params.hostnames = [str(socket)]
    params.port = 1  # unused by a Unix socket, but 0 would ask for a free TCP port
    params.ui = False
    params.verbosity = 3 if verbose else 1  # 1 is errors only

    params.n_parallel = len((CONVERSATION_SLOT, BACKGROUND_SLOT))
    params.n_ctx = params.n_parallel * EMBEDDED_CONTEXT_TOKENS
    params.kv_unified = False  # or each slot's attention would run over the other's tokens too
    params.cache_idle_slots = False
    params.cache_ram_mib = 0  # the slots are the cache; the default keeps 8 GiB of old prompts
    params.fit_params = False

    params.n_batch = params.n_ubatch = BATCH_TOKENS
    threads = thread_budget(_usable_cpus())
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.cpuparams.poll = params.cpuparams_batch.poll = 0  # for builds without OpenMP
    # Weights are repacked for the CPU, so a mapped file would be resident twice.
    params.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # At 1,800 tokens of context, plain attention on 8-bit keys starts a reply 30% sooner than
    # flash attention and writes it 35% faster. On an empty context it is 10% slower.
    params.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    if compact_keys:
        params.cache_type_k = llama.ggml_type.GGML_TYPE_Q8_0
    try:
        return llama.Server(params)
    except RuntimeError as error:
        raise Unavailable(
            f"llama.cpp cannot load {model}: it is damaged, not a GGUF file, or too big for the "
            "memory. Download it again, or set DESKMATE_LLM_MODEL to another model."
        ) from error


def _import_llama() -> Any:
    os.environ.setdefault("GOMP_SPINCOUNT", str(SPINS))  # read when the library loads
    try:
        import xllamacpp
    except ImportError as error:
        raise Unavailable(
            f"llama.cpp cannot start: {error}. Install OpenMP (`apt install libgomp1`), "
            "or use another server with --llm-url."
        ) from error
    return xllamacpp


def _usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):  # not on macOS
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
