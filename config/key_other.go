//go:build !linux

package config

import "os/exec"

// killWithParent does nothing on this system, so a program that is still waiting outlives a belay that is killed.
func killWithParent(*exec.Cmd) {}
