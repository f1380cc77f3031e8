from tests.background.fixtures import chat, web, worker

__all__ = ["chat", "web", "worker"]
