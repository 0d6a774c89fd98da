package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"belay/internal/userfile"
)

const useSingleQuotes = "a backslash in double quotes starts an escape; put the text in 'single quotes'"

// escapedDrive is what TOML makes of "C:\tools" or "C:\new", without any error.
var escapedDrive = regexp.MustCompile(`(^|=)[A-Za-z]:\p{Cc}`)

// placePaths makes each path absolute, taking a relative one from the settings file's folder.
func (f *file) placePaths(folder string) error {
	return cmp.Or(place("burp.ca", f.Burp.CA, folder), place("burp.cert", f.Burp.Cert, folder), place("burp.watch", f.Burp.Watch, folder),
		place("serve.cert", f.Serve.Cert, folder), place("serve.key", f.Serve.Key, folder))
}

func place(key string, written *string, folder string) error {
	if !filled(written) {
		return nil
	}
	if strings.ContainsFunc(*written, unicode.IsControl) {
		return fmt.Errorf("%s: %s", key, useSingleQuotes)
	}
	path, err := userfile.Expand(*written)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	*written, err = filepath.Abs(path)
	return err
}

func checkCommand(key string, command *[]string) error {
	switch {
	case command == nil:
	case len(*command) == 0 || strings.TrimSpace((*command)[0]) == "":
		return fmt.Errorf(`%s names no program; write it as ["program", "argument"], or remove it`, key)
	case strings.ContainsFunc((*command)[0], unicode.IsControl):
		return fmt.Errorf("%s: %s", key, useSingleQuotes)
	}
	return checkArguments(key, command)
}

// checkArguments expands ~, as no shell will.
func checkArguments(key string, written *[]string) (err error) {
	var words []string
	set(&words, written)
	for i, word := range words {
		if escapedDrive.MatchString(word) {
			return fmt.Errorf("%s: %s", key, useSingleQuotes)
		}
		if words[i], err = userfile.Expand(word); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}
