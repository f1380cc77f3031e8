"""The rows that tools change: triggers, alerts, facts and jobs."""
