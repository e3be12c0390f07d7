"""The processes and Ray actors in which jobs run."""
