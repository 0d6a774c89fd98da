package config

import (
	"os/exec"
	"syscall"
)

// endWithBelay covers a kill -9. A process group of its own would too, but would keep the program from asking on the terminal.
func endWithBelay(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
