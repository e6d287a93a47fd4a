# docker build --tag registry.example.com/platform/capiwasm:0.1.0 .

FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package capiwasm

# The C library, libgcc and CA certificates for OCI registries; no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/capiwasm /usr/local/bin/capiwasm
COPY LICENSE /usr/share/doc/capiwasm/LICENSE
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 9443 9440
ENTRYPOINT ["/usr/local/bin/capiwasm"]
