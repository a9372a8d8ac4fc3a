ARG PYTHON_IMAGE=python:3.13-slim-trixie

FROM node:22-trixie-slim AS node

FROM ${PYTHON_IMAGE} AS build
# Building the package builds the dashboard, which is all that Node is for.
COPY --from=node /usr/local /opt/node
ENV PATH=$PATH:/opt/node/bin \
    UV_PROJECT_ENVIRONMENT=/opt/taskflow \
    UV_COMPILE_BYTECODE=1 \
    UV_PYTHON_DOWNLOADS=never
RUN pip install --no-cache-dir uv
WORKDIR /source
# The dependencies come first, so that a change to the code keeps their layer.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --all-extras --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --all-extras --no-editable

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --user-group --create-home taskflow \
    && install -d -o taskflow -g taskflow /app
COPY --from=build /opt/taskflow /opt/taskflow
ENV PATH=/opt/taskflow/bin:$PATH
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /app
EXPOSE 3001
ENTRYPOINT ["taskflow"]
CMD ["start", "--host", "0.0.0.0"]
