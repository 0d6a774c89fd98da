package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Discover adds each program in the folder backends, beside the main settings
// file, as a backend of kind exec, unless its name is taken. It runs none.
func (s *Settings) Discover(paths Paths) {
	folder := filepath.Join(filepath.Dir(paths.Settings), "backends")
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%v; make it a folder that you may read", err))
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		name := strings.TrimSuffix(entry.Name(), filepath.Ext(path))
		if _, taken := s.Backends[name]; !taken && name != "rules" && entry.Name()[0] != '.' && isProgram(path) {
			s.Backends[name] = Backend{Kind: "exec", Command: []string{path}}
		}
	}
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if runtime.GOOS == "windows" {
		return slices.Contains([]string{".exe", ".com", ".cmd", ".bat"}, strings.ToLower(filepath.Ext(path)))
	}
	return info.Mode()&0o111 != 0
}
