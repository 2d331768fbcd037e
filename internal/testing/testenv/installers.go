package testenv

import "testing"

// Installers returns a folder whose bin has node, pnpm, a current yarn, python3, uv and poetry.
func Installers(t testing.TB) string { return need(t, "LEASEHUB_TEST_INSTALLERS") }

// Yarn1 returns a folder whose bin has node and Yarn 1.
func Yarn1(t testing.TB) string { return need(t, "LEASEHUB_TEST_YARN1") }
