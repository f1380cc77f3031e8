from services.runtime.control import NotRunning, Supervisor

__all__ = ["NotRunning", "Supervisor"]
