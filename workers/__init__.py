"""The Celery worker: it reads, extracts and writes what an ingest has queued."""
