"""Work that runs in another process: the jobs, the queue, local workers and Ray."""
