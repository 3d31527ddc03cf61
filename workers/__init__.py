"""The Celery worker: it extracts the batches that an ingest queues, and writes them."""
