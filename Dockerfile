FROM python:3.11.14-slim-bookworm AS base
ENV PATH=/opt/kg/bin:$PATH

FROM base AS build
ARG EXTRAS=ocr
COPY . /source
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/kg && pip install "/source[$EXTRAS]"

FROM base
# The libraries are for OpenCV, which the ocr extra loads.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgl1 libglib2.0-0 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home kg \
    && install --directory --owner kg --mode 700 /data
COPY --from=build /opt/kg /opt/kg
USER kg
WORKDIR /home/kg
# Or each of the server's threads would keep the memory of its largest search.
ENV MALLOC_ARENA_MAX=2
ENV KG_DATA_DIR=/data
EXPOSE 8000
CMD ["kg", "serve", "--host", "0.0.0.0"]
