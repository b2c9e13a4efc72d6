"""Start-up, Prefect's server, and the lifetimes of processes."""
