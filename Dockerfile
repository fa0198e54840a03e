FROM python:3.12.11-slim-bookworm AS build

RUN python -m venv /opt/lurewatch
ENV PATH=/opt/lurewatch/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source

# The default torch runs on both CPU and CUDA. An index of CPU-only builds makes a far smaller image.
ARG TORCH_INDEX_URL=""
RUN if [ -n "$TORCH_INDEX_URL" ]; then pip install --index-url "$TORCH_INDEX_URL" torch; fi

# Dependencies get a layer of their own, so that a change to the code does not fetch them again.
COPY pyproject.toml .
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
    > /tmp/requirements.txt && pip install --requirement /tmp/requirements.txt
COPY . .
RUN pip install --no-deps .


FROM python:3.12.11-slim-bookworm

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home lurewatch \
    && install -d -o lurewatch -g lurewatch -m 700 /state /demo \
    && install -d -o lurewatch -g lurewatch /secrets/prometheus /secrets/grafana
COPY --from=build /opt/lurewatch /opt/lurewatch
ENV PATH=/opt/lurewatch/bin:$PATH PYTHONUNBUFFERED=1 NUMBA_CACHE_DIR=/home/lurewatch/.cache/numba

USER 10001
WORKDIR /home/lurewatch
EXPOSE 8460
ENTRYPOINT ["lurewatch"]
CMD ["--help"]
