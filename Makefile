.PHONY: quick test soak bench snapshot

# Runs vet and the fast tests. It installs nothing and starts no server.
quick:
	go vet ./...
	go test -short -vet=off -parallel=8 ./...

# Installs what the tests need, starts their servers, and runs vet, the linter, the comparison with the release and the tests.
test:
	scripts/test.sh

# Checks 1,000,000 operations under 2,000 faults, with a new seed unless SEED gives one. RUNS divides it among so many runs.
SEED ?= 0
RUNS ?= 1
soak:
	scripts/test.sh go test -count=1 -v -timeout=2h ./internal/testing/faults -run UnderFaults -soak -seed $(SEED) -runs $(RUNS)

# Builds the release archives into dist/ with goreleaser, and leases an issue with this machine's.
snapshot:
	goreleaser release --snapshot --clean
	LEASEHUB_TEST_ARCHIVE=$$(echo "$(CURDIR)"/dist/*_$$(go env GOOS)_$$(go env GOARCH).tar.gz) \
		go test -count=1 ./cmd/leasehub -run ReleaseArchive

# Measures the built program; see docs/performance.md. It wants an idle machine.
bench:
	scripts/test.sh go test ./internal/testing/bench -run '^$$' -bench . -benchtime 1x -timeout 3h
