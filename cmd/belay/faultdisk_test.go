//go:build linux

package main

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// limited is command on a disk where no file can grow past so many blocks of 512 bytes.
func (r rig) limited(blocks string, args ...string) *exec.Cmd {
	return commandIn(r.home, "sh", append([]string{"-c", `ulimit -f "$0"; exec belay --burp off "$@"`, blocks}, args...)...)
}

// fillDisk lets a running belay add half a line to the audit log, and no more, until free is called.
func (r rig) fillDisk(process *os.Process) (free func()) {
	var was unix.Rlimit
	must(r.T, unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, nil, &was))
	must(r.T, unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(len(r.read(r.file("audit.jsonl"))) + 40), Max: was.Max}, nil))
	return func() { must(r.T, unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, &was, nil)) }
}

const freeSpace = "free some disk space"

func TestFaultTheDiskFillsDuringAnImport(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	short, long := r.write("short.har", har(0, 10)), r.write("long.har", har(10, 4500))
	r.fails(r.limited("0", "import", short), freeSpace)
	r.fails(r.limited("3001", "import", short, long), "short.har: 10 added", "long.har: ", freeSpace)
	r.says(r.run("import", short, long), "short.har: 0 added, 10 already stored")
	r.holds(4500)
}

// The limit lets the log take the import, and stops its copy into the database inside a page.
func TestFaultTheDiskFillsInsideAPage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("import", r.write("first.har", har(0, 2000)))
	size := len(r.read(r.file("belay.db")))
	out, _ := r.limited(strconv.Itoa(size/512+1), "import", r.write("second.har", har(2000, 2500))).CombinedOutput()
	r.says(string(out), "500 added")
	if grown := len(r.read(r.file("belay.db"))) - size; grown != 512 {
		t.Fatalf("the file grew by %d bytes", grown)
	}
	r.holds(2500)
}

func TestFaultTheDiskIsFullBeforeASend(t *testing.T) {
	t.Parallel()
	r, d := newRig(t), startShop(t)
	r.model(sendsOnce(t, d))
	p, process := r.pane(d)
	p.sends("send it")
	p.sees("y approve once")
	free := r.fillDisk(process)
	p.answers("y")
	p.sees("this turn is not saved yet", freeSpace)
	r.burpGot(d, 0)
	r.isOnRecord(0, "DECISION")

	free()
	p.presses("C-c")
	p.sees("exit 0")
	p, _ = r.pane(d)
	p.sees("› send it", "you approved once")
	r.burpGot(d, 0)
	r.isOnRecord(0, "DECISION")
	r.isOnRecord(1, "TOOL")
	r.isSound()
}

func TestFaultQuittingOnAFullDiskWarnsOfUnsavedTurns(t *testing.T) {
	t.Parallel()
	for _, freed := range []bool{true, false} {
		r, d := newRig(t), startShop(t)
		r.run("ask", "start the audit log")
		p, process := r.pane(d)
		free := r.fillDisk(process)
		p.sends("a first thought")
		p.sees("this turn is not saved yet")
		p.presses("C-u")
		p.sends("/new")
		p.sees("a new chat")
		p.presses("C-c")
		p.sees("the last turns of a chat are not saved", "If you quit again")
		if freed {
			free()
		}
		p.presses("C-c")
		p.sees(map[bool]string{true: "exit 0", false: "exit 1"}[freed])
		if saved := r.count(`chats WHERE title = 'a first thought'`) == 1; saved != freed {
			t.Errorf("with space freed: %v, the turn is saved: %v", freed, saved)
		}
	}
}

func TestFaultAChatClearedOnAFullDiskIsNotSavedLater(t *testing.T) {
	t.Parallel()
	for _, stored := range []bool{false, true} {
		r, d := newRig(t), startShop(t)
		r.run("ask", "start the audit log")
		p, process := r.pane(d)
		if stored {
			p.presses("x")
			p.until("the draft to be saved", func(string) bool { return r.count(`chats WHERE draft = 'x'`) == 1 })
		}
		free := r.fillDisk(process)
		p.presses("C-u")
		p.sends("a first thought")
		p.sees("this turn is not saved yet")
		p.presses("C-u")
		p.sends("/clear")
		p.seesNo("this turn is not saved yet")
		if stored {
			p.sees("deleting the chat")
			p.seesNo("another belay")
		}
		free()
		p.presses("C-c")
		p.sees("exit 0")
		if saved := r.count(`chat_entries WHERE instr(data, 'a first thought')`); saved > 0 {
			t.Errorf("stored before: %t; %d entries of the cleared chat are saved", stored, saved)
		}
	}
}

func TestFaultTheDiskIsFullForAPoll(t *testing.T) {
	t.Parallel()
	r, d := newRig(t), startShop(t)
	r.run("ask", "start the audit log")
	p, process := r.pane(d)
	free := r.fillDisk(process)
	d.Burp.Add([]byte("GET /late HTTP/1.1\r\nHost: shop.example\r\n\r\n"), []byte("HTTP/1.1 204 No Content\r\n\r\n"))
	p.sees("Store failed", freeSpace)
	free()
	p.sees("Burp ●")
	r.says(r.run("history", "late"), "/late")
	r.isSound()
}

func TestFaultTheDiskFillsDuringASend(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	d, hold := slowShop(t)
	p, process := r.midSend(d, hold)
	free := r.fillDisk(process)
	close(hold.resume)
	p.sees("do not repeat it", "this turn is not saved yet")
	free()
	p.sends("and now?")
	p.sees("Noted.")
	r.says(r.read(filepath.Join(r.scratch, "told")), "#21 was sent and answered, so do not send it again")
	r.says(r.run("history", "q=once"), "/search?q=once")
	r.burpGot(d, 1)
	r.isOnRecord(1, "SEND")
	r.isSound()
}

func TestFaultTheDiskIsFullForAKey(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.storeKey("first-key")
	settings := r.read(filepath.Join(r.home, "config.toml"))
	set := r.limited("0", "secret", "set", "script")
	set.Stdin = strings.NewReader("second-key\n")
	r.fails(set, "cannot write", freeSpace)
	if got := r.read(filepath.Join(r.home, "config.toml")); got != settings {
		t.Errorf("the settings became %q", got)
	}
}

// readOnly takes the right to write from the home, and returns commands that are bound by that, as root's are not.
func (r rig) readOnly() func(args ...string) *exec.Cmd {
	chmod := func(folder, file fs.FileMode) {
		must(r.T, filepath.WalkDir(r.home, func(path string, entry fs.DirEntry, err error) error {
			return cmp.Or(err, os.Chmod(path, map[bool]fs.FileMode{true: folder, false: file}[entry.IsDir()]))
		}))
	}
	chmod(0o555, 0o444)
	r.Cleanup(func() { chmod(0o700, 0o600) })
	if os.Getuid() != 0 {
		return r.command
	}
	const nobody = 65534
	binary := r.read(program(r.T, "belay"))
	// A program cannot run while a process has it open for writing, as a child that another test forks meanwhile would.
	syscall.ForkLock.RLock()
	copied := filepath.Join(r.scratch, "belay")
	err := os.WriteFile(copied, []byte(binary), 0o600)
	syscall.ForkLock.RUnlock()
	must(r.T, err)
	for _, path := range []string{copied, filepath.Join(r.scratch, "model"), r.scratch, filepath.Dir(r.scratch), filepath.Dir(r.home)} {
		must(r.T, os.Chmod(path, 0o755))
	}
	return func(args ...string) *exec.Cmd {
		command := r.command(args...)
		command.Path, command.Dir = copied, r.scratch
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return command
	}
}

func TestFaultTheHomeIsReadOnly(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.fillForReading()
	r.unlearn()
	command := r.readOnly()
	r.readsAll(command)
	for _, args := range [][]string{{"forget", "shop"}, {"ask", "hello"}, {"doctor"}, {"--engagement", "new", "ask", "hello"}} {
		r.fails(command(args...), "set BELAY_HOME to a writable folder, or use --ephemeral")
	}
	r.together(command("--ephemeral", "ask", "hello"), command("--demo", "scan"), command("engagement", "list"), command("redact", "model"))
}

func TestFaultEphemeralWritesNothing(t *testing.T) {
	t.Parallel()
	r, d, empty := newRig(t), startShop(t), t.TempDir()
	r.model(sendsOnce(t, d))
	settings := filepath.Join(r.home, "config.toml")
	args := []string{"--config", settings, "--ephemeral", "--unsafe", "--burp", d.Burp.URL()}
	for _, more := range [][]string{{"import", r.write("first.har", har(0, 10))}, {"sync"}, {"scan"}, {"findings"}, {"ask", "hello"}, {"serve", "--stdio"}} {
		command := commandIn("", "belay", append(args, more...)...)
		command.Dir, command.Env = empty, []string{"HOME=" + empty, "TMPDIR=" + empty, "PATH=" + os.Getenv("PATH")}
		r.together(command)
	}
	p := openPane(t, 80, 50, empty, args...)
	p.sees("Burp ● 20")
	p.sends("send it")
	p.answers("y")
	p.sees("Noted.")
	if written, _ := os.ReadDir(empty); len(written) > 0 {
		t.Errorf("belay wrote %v", written)
	}
	if written, _ := os.ReadDir(r.home); len(written) > 1 {
		t.Errorf("belay wrote beside the settings: %v", written)
	}
}
