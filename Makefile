# Every target uses the release profile, so wasmtime compiles once.
CARGO_FLAGS := --release --locked
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/capiwasm
TOOL_PATH := $(subst $() ,:,$(addprefix $(TOOLS)/,rust/bin kubernetes/bin builders/bin oras/bin cosign/bin crane/bin bubblewrap/bin python/bin cargo-component/bin providers/bin prometheus/usr/bin docker-registry/usr/bin))

export CAPIWASM := $(TARGET)/release/capiwasm
# Lets clippy and the build share one build of the bundled plugins.
export CAPIWASM_GUEST_TARGET_DIR := $(TARGET)/guest

GO_TEST := cd tests/interop && PATH="$(TOOL_PATH):$$PATH" CAPIWASM_TOOLS=$(TOOLS) go test -vet=off -count=1
# With CAPIWASM_SHARED set to the reference data, the tests that read it run too.
SHARED_TAG := $(if $(CAPIWASM_SHARED),shared)
# How many random edits `make verify` records.
SEEDS := 600
# How many of them are also predicted with `live:` as the old side.
LIVE_SEEDS := 150
# The languages in which `make check-dist` builds a plugin.
LANGUAGES := go
# Set only on the command line, so that a variable of the shell pushes nothing.
IMAGE :=
# Where `make check-git-install` compiles. A second run finds the dependencies there.
INSTALL_TARGET := $(TARGET)/git-install

.PHONY: build setup demo test interop verify verify-providers lint lint-rust lint-others advisories generate promises dist image check-dist check-git-install fuzz bench soak
.NOTPARALLEL:

build: setup ## Build target/release/capiwasm
	cargo build $(CARGO_FLAGS)

setup: ## Install Rust's wasm target
	@scripts/setup.sh wasm

demo: build ## Serve a plugin on loopback and call it, then render and diff offline
	@scripts/demo.sh

test: setup ## Run every test that needs only Rust; TEST takes the flags of `cargo test`
	cargo test $(CARGO_FLAGS) $(TEST)

interop: build ## Test against Go and a real Cluster API
	@scripts/setup.sh interop
	cd guest/go && go test ./...
	cd guest/python && $(TOOLS)/python/bin/pytest --quiet
	$(TOOLS)/python/bin/pytest --quiet action
	$(GO_TEST) -tags "$(SHARED_TAG)" -timeout 30m ./...

verify: build verify-providers check-git-install ## Run the slow checks, and record tests/rollouts again
	@scripts/setup.sh verify
	$(MAKE) check-dist LANGUAGES="go rust"
	$(GO_TEST) -tags "verify $(SHARED_TAG)" -timeout 60m -run '^TestVerify' ./authoring ./controller ./oci ./policies
	$(GO_TEST) -tags verify -timeout 60m ./upgrade
	cd tests/interop/userdata && PATH="$(TOOLS)/readers/bin:$(TOOL_PATH):$$PATH" go test -vet=off -count=1
	$(GO_TEST) -tags verify -timeout 120m ./updates -update -seeds $(SEEDS) -live $(LIVE_SEEDS) $(VERIFY)
	$(GO_TEST) -timeout 60m -run '^TestDiffPredictsTheListedEdits' ./controller -live
	$(GO_TEST) -tags verify -timeout 60m -run '^$$' -bench ReadingAFleet -benchtime 3x ./updates
	cargo test $(CARGO_FLAGS) --test e2e -- --nocapture diff::rollouts::observed::
	cargo test $(CARGO_FLAGS) --test e2e -- --ignored --nocapture serve::large_plugin::

# The programs compile parts of the clouds' SDKs, so they are vetted here and not in `lint`.
verify-providers: setup ## Record tests/providers again; WEBHOOKS takes the flags of `go test`
	@scripts/setup.sh interop
	for provider in aws azure gcp k3s openstack vsphere; do \
		(cd tests/interop/providers/programs/$$provider && go vet . capiwasm/serve && \
		go build -o $(TOOLS)/providers/bin/$$provider-webhooks) || exit; \
	done
	$(GO_TEST) -tags verify -timeout 60m ./providers -update $(WEBHOOKS)
	cargo test $(CARGO_FLAGS) --test webhooks replay::
	cargo test $(CARGO_FLAGS) --test e2e diff::rollouts::providers::

lint: lint-rust lint-others ## Check formatting, and run every linter

lint-rust: setup
	@scripts/setup.sh lint-rust
	cargo fmt --all --check
	$(TOOLS)/cargo-deny/bin/cargo-deny --locked --workspace check licenses sources
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings
	cargo clippy $(CARGO_FLAGS) -p capiwasm -p capiwasm-sdk -p capiwasm-fuzz --no-default-features --bins -- -D warnings

lint-others:
	@scripts/setup.sh lint-others
	! gofmt -l $$(git ls-files '*.go') | grep .
	cd guest/go && go vet ./... && GOOS=wasip1 GOARCH=wasm go vet ./internal/contract
	cd tests/interop && go vet -tags shared,verify ./... capiwasm/capi/... sigs.k8s.io/cluster-api/capiwasm-bridge
	cd tests/interop/userdata && go vet ./...
	cd tests/bench && go vet ./...
	cd tests/bench/goplugin && go vet ./...
	for module in tests/promises/*/go; do (cd $$module && go vet ./...) || exit; done
	$(TOOLS)/python/bin/ruff format --check $$(git ls-files '*.py')
	$(TOOLS)/python/bin/ruff check
	cd guest/python && $(TOOLS)/python/bin/mypy
	$(TOOLS)/python/bin/mypy --strict action/review.py
	$(TOOLS)/shellcheck/bin/shellcheck .ci/run scripts/*.sh
	$(TOOLS)/actionlint/bin/actionlint -shellcheck=$(TOOLS)/shellcheck/bin/shellcheck .github/workflows/*.yml

advisories: ## Look for security advisories against our dependencies; needs the internet
	@scripts/setup.sh cargo-deny
	$(TOOLS)/cargo-deny/bin/cargo-deny --locked --workspace check advisories

generate: setup ## Rewrite the generated pages of docs/
	UPDATE_DOCS=1 cargo test $(CARGO_FLAGS) --test e2e --test webhooks generated_

promises: setup ## Record the folder of this version in tests/promises again
	UPDATE_PROMISES=1 cargo test $(CARGO_FLAGS) --test e2e -- --test-threads=1 promises::
	export UPDATE_PROMISES=1 && $(GO_TEST) -run 'SDK|Python' ./promises

dist: build ## Pack the binary into dist/capiwasm-VERSION-TARGET.tar.gz
	@scripts/dist.sh dist

image: build ## Build the container image into dist/; with IMAGE=REGISTRY/REPOSITORY:TAG, also push it
ifdef IMAGE
	@scripts/setup.sh crane
	@archive=$$(scripts/image.sh dist) && PATH="$(TOOL_PATH):$$PATH" scripts/push-image.sh "$(IMAGE)" "$$archive"
else
	@scripts/image.sh dist
endif

check-dist: build ## Make the archive, then install and use it away from the checkout
	@archive=$$(scripts/dist.sh dist) && scripts/check-dist.sh "$$archive" $(LANGUAGES)

check-git-install: setup ## Install the last commit with `cargo install --git`, and use it away from the checkout
	@scripts/check-git-install.sh $(INSTALL_TARGET) go rust

fuzz: ## Fuzz what we parse ourselves; FUZZ takes [SECONDS] [TARGET]
	@scripts/fuzz.sh $(FUZZ)

bench: build ## Measure beside Cluster API's Go extension; BENCH takes the flags of tests/bench
	PATH="$(TOOL_PATH):$$PATH" CARGO_TARGET_DIR=$(TARGET)/bench/cargo $(CAPIWASM) build tests/bench/plugin --file $(TARGET)/bench/rust.wasm
	PATH="$(TOOL_PATH):$$PATH" CARGO_TARGET_DIR=$(TARGET)/bench/cargo $(CAPIWASM) build tests/bench/policy --file $(TARGET)/bench/policy.wasm
	scripts/lighter-handler.sh $(TARGET)/bench/lighter
	for plugin in tests/bench/goplugin tests/bench/typed tests/bench/ported $(TARGET)/bench/lighter; do \
		CAPIWASM_CACHE_DIR=$(TARGET)/bench/cache $(CAPIWASM) build $$plugin --file $(TARGET)/bench/$${plugin##*/}.wasm || exit; done
	cd tests/bench && go build -o $(TARGET)/bench/ . ./peer
	@PATH="$(TOOL_PATH):$$PATH" $(TARGET)/bench/bench -checkout $(CURDIR) -capiwasm $(CAPIWASM) -peer $(TARGET)/bench/peer \
		-rust-plugin $(TARGET)/bench/rust.wasm -go-plugins $(TARGET)/bench -go-cache $(TARGET)/bench/cache \
		-policy-plugin $(TARGET)/bench/policy.wasm -chart $(TARGET)/bench/performance.svg $(BENCH)

soak: setup ## Send a million calls through reloads, and drive a plugin into its limits beside a healthy one
	cargo test $(CARGO_FLAGS) --test e2e -- --ignored --nocapture --test-threads=1 soak::
