//go:build !linux

package lab

import "syscall"

// processAttributes lets the package compile on the systems for which the lab is not installed.
func processAttributes(bool) *syscall.SysProcAttr { return nil }
