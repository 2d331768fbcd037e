package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/leasehub/leasehub/config"
)

// login is where a program keeps its credentials, and where it takes them.
type login struct {
	// variables hold a key or a token. Any that is set is preferred to the file.
	variables []string
	// aliases maps a variable that the program ignores to the one that it reads.
	aliases map[string]string
	// file lies in folder, in the home. folderVariable names another place for that folder.
	folder, file, folderVariable string
	// keyHosts serve a variable, and fileHosts the file. A host that renews a login is listed
	// only if that leaves the user's own copy valid.
	keyHosts, fileHosts []string
	// keySetup and fileSetup are lines of bash that tell the program which kind it has.
	keySetup, fileSetup string
	// advice says how a person signs in.
	advice string
}

// loginVariable carries a login file into the sandbox.
const loginVariable = "LEASEHUB_LOGIN"

// signIn is the login that was found.
type signIn struct {
	secrets []string
	hosts   []string
	setup   string
	file    string // where in HOME the value of loginVariable belongs, if there is one
	missing error  // why there are no secrets
}

// tokenField finds the tokens in a login file, each of which could be printed alone.
var tokenField = regexp.MustCompile(`(?i)(?:token|key|secret)":"([^"\\]{16,})"`)

func (l login) find() signIn {
	found := signIn{secrets: variables(l.variables...), hosts: l.keyHosts, setup: l.keySetup}
	for alias, name := range l.aliases {
		if value := strings.TrimSpace(os.Getenv(alias)); value != "" && len(found.secrets) == 0 {
			found.secrets = []string{name + "=" + value}
		}
	}
	if len(found.secrets) > 0 {
		return found
	}
	content, err := l.read()
	if err != nil {
		found.missing = fmt.Errorf("%w; set %s, or %s", err, strings.Join(l.variables, " or "), l.advice)
		return found
	}
	found = signIn{secrets: []string{loginVariable + "=" + content}, hosts: l.fileHosts, setup: l.fileSetup, file: path.Join(l.folder, l.file)}
	for i, match := range tokenField.FindAllStringSubmatch(content, -1) {
		found.secrets = append(found.secrets, fmt.Sprintf("%s_%d=%s", loginVariable, i, match[1]))
	}
	return found
}

// LoginFiles returns the paths in HOME at which a profile's run may leave a login if it is killed.
func LoginFiles(w config.Worker) []string {
	if p, known := presets[w.Preset]; known {
		return []string{path.Join(p.login.folder, p.login.file)}
	}
	return nil
}

// dir is the program's folder on this machine.
func (l login) dir() string {
	home, _ := os.UserHomeDir() // With no home there is no file, as read then says.
	return cmp.Or(os.Getenv(l.folderVariable), filepath.Join(cmp.Or(home, "~"), l.folder))
}

// read returns the login file on one line.
func (l login) read() (string, error) {
	name := filepath.Join(l.dir(), l.file)
	content, err := os.ReadFile(name)
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("there is no %s", name)
	} else if err != nil {
		return "", err
	}
	var line bytes.Buffer
	if json.Compact(&line, content) != nil || !bytes.HasPrefix(line.Bytes(), []byte(`{"`)) { // The error could quote a secret.
		return "", fmt.Errorf("%s holds no login", name)
	}
	return line.String(), nil
}

// script returns the bash that puts the login in place, and that which then runs a command.
// A login file lasts no longer than the command, unless that is killed.
func (s signIn) script(command string) (setup, run string) {
	if s.file == "" {
		return s.setup, "exec " + command
	}
	setup = fmt.Sprintf(`(umask 077 && mkdir -p "$HOME"/%s && printf %%s "$%s" >"$HOME"/%s) || exit
trap 'rm -f "$HOME"/%[3]s' EXIT
`, path.Dir(s.file), loginVariable, s.file)
	return setup + s.setup, `unset "${!` + loginVariable + `@}"` + "\n" + command
}

// endpoint returns the base URL that the environment names, if any, and the hosts to allow.
// A base URL replaces the provider's hosts, so a login for a gateway goes nowhere else.
func (p preset) endpoint(s signIn) (baseURL string, hosts []string, err error) {
	if baseURL = strings.TrimSpace(os.Getenv(p.baseURL)); baseURL == "" {
		return "", s.hosts, nil
	}
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return "", nil, fmt.Errorf("%s must be an http or https address with no password in it, such as https://gateway.example.com", p.baseURL)
	}
	return baseURL, []string{strings.ToLower(u.Host)}, nil
}
