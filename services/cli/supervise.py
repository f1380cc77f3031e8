"""supervisord, as `deskmate` runs it: it stops when the command that started it is gone."""

from supervisor import supervisord

from services.runtime.lifetime import end_with_parent
from services.runtime.processes import STOP_WAIT_S

if __name__ == "__main__":
    end_with_parent(STOP_WAIT_S)
    supervisord.main()
