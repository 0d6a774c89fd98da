//go:build !linux

package config

import "os/exec"

// endWithBelay has no means here: a program that waits outlives a belay that is killed.
func endWithBelay(*exec.Cmd) {}
