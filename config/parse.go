package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const minDuration = 10 * time.Millisecond

// leadingDays matches the 90d of a duration, a unit that package time lacks.
var leadingDays = lazyRegexp(`^[\d.]{1,20}d`)

// ParseDuration reads a duration as server.yaml writes it: 30s, 1h30m or 90d.
func ParseDuration(text string) (time.Duration, error) {
	// Nd becomes Nh 24 times over, which leaves fractions and overflow to the parser.
	d, err := time.ParseDuration(leadingDays().ReplaceAllStringFunc(text, func(days string) string {
		return strings.Repeat(strings.TrimSuffix(days, "d")+"h", 24)
	}))
	if err != nil {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return 0, fmt.Errorf("the duration %s has no unit; add s for seconds, m for minutes, h for hours or d for days, as in 30s", quote(text))
		}
		return 0, fmt.Errorf("invalid duration %s; write a number and ms, s, m, h or d, as in 30s, 1h30m or 90d", quote(text))
	}
	if d < minDuration {
		return 0, fmt.Errorf("the duration %s is too short; the least is %s", quote(text), minDuration)
	}
	return d, nil
}

func parsePositive[T int | int64](text string) (T, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || int64(T(n)) != n {
		return 0, fmt.Errorf("invalid number %s; write a whole number, 1 or more", quote(text))
	}
	return T(n), nil
}

// parseOff reads a switch that is on by default, and reports whether it is off.
func parseOff(text string) (bool, error) {
	on, err := parseBool(text)
	return !on, err
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("invalid value %s; write true or false", quote(text))
}

// parseListen puts a bare port on loopback, so that serving the network is
// always a choice.
func parseListen(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = "127.0.0.1", text
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || strings.ContainsAny(host, "/@* ") {
		return "", errors.New("not an address to listen on; write PORT or HOST:PORT, as in 127.0.0.1:8080, with no http:// and a port from 0 to 65535")
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}

func parseDatabase(text string) (Secret, error) {
	if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
		return "", errors.New("not a PostgreSQL URL; write postgres://USER:PASSWORD@HOST/NAME, or leave it out for SQLite in data_dir")
	}
	// The parser's error would repeat the password.
	if _, err := url.Parse(text); err != nil {
		return "", errors.New("the URL is malformed; check the port, and percent-encode any of / ? # % or a space in the password")
	}
	return Secret(text), nil
}

// parseSecretURL leaves the text out of its error, for the URL may hold a
// password or, like a chat service's webhook, be the credential itself.
func parseSecretURL(text string) (Secret, error) {
	if u, err := url.Parse(text); err != nil || !isWebURL(u) {
		return "", errors.New("not a web address; write the whole URL, starting with https:// or http://")
	}
	return Secret(text), nil
}

func isWebURL(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

var sizePattern = regexp.MustCompile(`^([1-9]\d{0,8}) ?([KMG])(?:I?B)?$`)

func parseSize(text string) (int64, error) {
	match := sizePattern.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return 0, fmt.Errorf("invalid size %s; write a whole number and KB, MB or GB, as in 128MB", quote(text))
	}
	n, err := strconv.ParseInt(match[1], 10, 64)
	return n << (10 * (1 + strings.Index("KMG", match[2]))), err
}

var hostName = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_.-]*[a-z0-9])?$`)

// parseHost reads HOST or HOST:PORT, as it is typed or as the start of a URL.
func parseHost(text string) (string, error) {
	address := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(text), "https://"), "http://"), "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = address, "443"
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || !hostName.MatchString(host) && net.ParseIP(host) == nil {
		return "", fmt.Errorf("invalid host %s; write one exact HOST or HOST:PORT, with no path and no *", quote(text))
	}
	return address, nil
}
