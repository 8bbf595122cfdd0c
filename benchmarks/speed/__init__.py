"""Speed, each figure beside its baseline in the same run:  python -m benchmarks.speed DATA_FOLDER"""
