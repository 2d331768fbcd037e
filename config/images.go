package config

// Images says where the builds of image profiles get their packages.
type Images struct {
	// GoProxy, NPMRegistry and PipIndex are URLs, which may hold a credential. The
	// default of each is what the machine's own go, npm or pip is set to use.
	GoProxy     Secret
	NPMRegistry Secret
	PipIndex    Secret

	// Hosts are further exact hosts that a build may read from, such as one to which
	// a source redirects. By default there are none.
	Hosts []string

	// Ignore holds patterns of the paths whose dependency files belong in no image.
	Ignore []string

	// RebuildOnLockChange has the hub rebuild an image with nobody's approval, when only
	// lock files differ from a built one. It is off by default: whoever can push a lock
	// file then chooses which packages of the sources are installed.
	RebuildOnLockChange bool
}

func (i *Images) keys() keyTable {
	return keyTable{
		"go_proxy":     credential(parsed(&i.GoProxy, parseSecretURL)),
		"npm_registry": credential(parsed(&i.NPMRegistry, parseSecretURL)),
		"pip_index":    credential(parsed(&i.PipIndex, parseSecretURL)),
		"hosts":        checkedWords(&i.Hosts, parseHost),
		"ignore":       patterns(&i.Ignore, parsePathPattern),

		"rebuild_on_lock_change": parsed(&i.RebuildOnLockChange, parseBool),
	}
}
