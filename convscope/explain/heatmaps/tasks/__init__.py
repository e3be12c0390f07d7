"""One explainer for each task, in a module that has the task's name."""
