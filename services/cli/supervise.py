"""supervisord, as `deskmate` runs it: it stops when the command that started it is gone."""

from supervisor import supervisord

from services.runtime.lifetime import end_with_parent

if __name__ == "__main__":
    end_with_parent()
    supervisord.main()
