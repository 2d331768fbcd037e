.PHONY: test

# Installs what the tests need, starts their servers, and runs vet, the linter and the tests.
test:
	scripts/test.sh
