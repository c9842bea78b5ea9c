"""Measurements against peers. Each public module has `run(data)`, which writes tables to results/."""
