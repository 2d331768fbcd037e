package config

import "strings"

// check normalises the projects and reports what no single value can show.
func (c *Config) check(d *decoder) {
	c.TLS.check(d)
	c.Labels.check(d)
	c.Policy.check(d, "policy")

	if len(c.Projects) == 0 {
		d.reportf("projects", "at least one project is needed, such as projects: [{repo: OWNER/NAME}] or [{name: notes, forge: local}]")
	}
	names, repos := map[string]string{}, map[string]string{}
	for i := range c.Projects {
		p, key := &c.Projects[i], itemKey("projects", i)
		p.Policy.check(d, childKey(key, "policy"))
		if d.unread[childKey(key, "forge")] {
			continue // every other check depends on the forge
		}
		found := p.normalize()
		for _, bad := range found {
			d.reportf(childKey(key, bad.key), "%s", bad.cause)
		}
		if len(found) > 0 {
			continue
		}

		other, sameName := take(names, strings.ToLower(p.Name), key)
		if sameName {
			d.reportf(childKey(key, "name"), "duplicate name %s, also on line %d; names must differ by more than letter case",
				quote(p.Name), d.line(childKey(other, "name")))
		}
		// A local project's repository follows from its name, so one report covers both.
		if other, same := take(repos, strings.ToLower(p.Owner+"/"+p.Repo), key); same && (!sameName || p.Forge != Local) {
			d.reportf(childKey(key, "repo"), "duplicate repository %s/%s, also on line %d; list each owner/repo once",
				p.Owner, p.Repo, d.line(childKey(other, "repo")))
		}
	}
}

// check refuses a secret that would sign nothing. A URL that is written but
// empty passes, so that a variable can turn the posts off.
func (p Policy) check(d *decoder, key string) {
	if url := childKey(key, "notify_url"); p.NotifySecret != "" && d.lines[url] == 0 {
		d.reportf(url, "missing; notify_secret signs only the posts to the notify_url beside it, so set both or remove the secret")
	}
}

// take gives id to key, unless an earlier key holds it.
func take(holders map[string]string, id, key string) (holder string, taken bool) {
	if holder, taken = holders[id]; !taken {
		holders[id] = key
	}
	return holder, taken
}
