//go:build linux

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// withFileLimit returns a belay command that cannot grow any file past this many blocks of 512 bytes, as on a full disk.
func (h faultHome) withFileLimit(blocks string, args ...string) *exec.Cmd {
	return commandIn(h.dir, "sh", append([]string{"-c", `ulimit -f "$0"; exec belay --burp off "$@"`, blocks}, args...)...)
}

// fillDisk lets a running belay add half a line to the audit log, and no more, until free is called.
func (h faultHome) fillDisk(process *os.Process) (free func()) {
	var was unix.Rlimit
	must(h.T, unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, nil, &was))
	limit := unix.Rlimit{Cur: uint64(len(h.read(h.engagementFile("audit.jsonl"))) + 40), Max: was.Max}
	must(h.T, unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
	return func() { must(h.T, unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, &was, nil)) }
}

const freeSpace = "free some disk space"

func TestFaultTheDiskFillsDuringAnImport(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	short, long := h.write("short.har", har(0, 10)), h.write("long.har", har(10, 4500))
	h.wantFailure(h.withFileLimit("0", "import", short), freeSpace)
	h.wantFailure(h.withFileLimit("3001", "import", short, long), "short.har: 10 added", "long.har: ", freeSpace)
	h.wantText(h.run("import", short, long), "short.har: 0 added, 10 already stored")
	h.wantExchanges(4500)
}

// The limit lets the write-ahead log take the import, and stops the copy into the database in the middle of a page.
func TestFaultTheDiskFillsInsideAPage(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.run("import", h.write("first.har", har(0, 2000)))
	size := len(h.read(h.engagementFile("belay.db")))
	out, _ := h.withFileLimit(strconv.Itoa(size/512+1), "import", h.write("second.har", har(2000, 2500))).CombinedOutput()
	h.wantText(string(out), "500 added")
	if grown := len(h.read(h.engagementFile("belay.db"))) - size; grown != 512 {
		t.Fatalf("the file grew by %d bytes", grown)
	}
	h.wantExchanges(2500)
}

func TestFaultTheDiskIsFullBeforeASend(t *testing.T) {
	t.Parallel()
	h, d := newFaultHome(t), startShop(t)
	h.setModel(sendingModel(t, d))
	p, process := h.openShopPane(d)
	p.sends("send it")
	p.sees("y approve")
	free := h.fillDisk(process)
	p.answers("y")
	p.sees("this turn is not saved yet", freeSpace)
	h.wantSends(d, 0)
	h.wantAuditRecords(0, "DECISION")

	free()
	p.presses("C-c")
	p.sees("exit 0")
	p, _ = h.openShopPane(d)
	p.sees("› send it", "· not run", "the audit log cannot be written")
	h.wantSends(d, 0)
	h.wantAuditRecords(0, "DECISION")
	h.wantAuditRecords(1, "TOOL")
	h.wantSoundDatabase()
}

func TestFaultQuittingOnAFullDiskWarnsOfUnsavedTurns(t *testing.T) {
	t.Parallel()
	for _, freed := range []bool{true, false} {
		h, d := newFaultHome(t), startShop(t)
		h.run("ask", "start the audit log")
		p, process := h.openShopPane(d)
		free := h.fillDisk(process)
		p.sends("a first thought")
		p.sees("this turn is not saved yet")
		p.presses("C-u")
		p.sends("/new")
		p.sees("a new chat")
		p.presses("C-c")
		p.sees("the last turns of a chat are not saved", "If you quit again")
		wantExit := "exit 1"
		if freed {
			free()
			wantExit = "exit 0"
		}
		p.presses("C-c")
		p.sees(wantExit)
		if saved := h.countRows(`chats WHERE title = 'a first thought'`) == 1; saved != freed {
			t.Errorf("with space freed: %v, the turn is saved: %v", freed, saved)
		}
	}
}

func TestFaultAChatClearedOnAFullDiskIsNotSavedLater(t *testing.T) {
	t.Parallel()
	for _, stored := range []bool{false, true} {
		h, d := newFaultHome(t), startShop(t)
		h.run("ask", "start the audit log")
		p, process := h.openShopPane(d)
		if stored {
			p.presses("x")
			p.until("the draft to be saved", func(string) bool { return h.countRows(`chats WHERE draft = 'x'`) == 1 })
		}
		free := h.fillDisk(process)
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
		if saved := h.countRows(`chat_entries WHERE instr(data, 'a first thought')`); saved > 0 {
			t.Errorf("stored before: %t; %d entries of the cleared chat are saved", stored, saved)
		}
	}
}

func TestFaultTheDiskIsFullForAPoll(t *testing.T) {
	t.Parallel()
	h, d := newFaultHome(t), startShop(t)
	h.run("ask", "start the audit log")
	p, process := h.openShopPane(d)
	free := h.fillDisk(process)
	d.Burp.Add([]byte("GET /late HTTP/1.1\r\nHost: shop.example\r\n\r\n"), []byte("HTTP/1.1 204 No Content\r\n\r\n"))
	p.sees("Store failed", freeSpace)
	free()
	p.sees("Burp ●")
	h.wantText(h.run("history", "late"), "/late")
	h.wantSoundDatabase()
}

func TestFaultTheDiskFillsDuringASend(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	d, pause := slowShop(t)
	p, process := h.startSend(d, pause)
	free := h.fillDisk(process)
	close(pause.resume)
	// Which of the two warnings comes depends on whether belay has searched the request for secrets before the disk filled.
	warning := regexp.MustCompile(`do\s+not\s+(repeat\s+it|send\s+it\s+again)`)
	p.until("a warning not to repeat the request", warning.MatchString)
	p.sees("this turn is not saved yet")
	free()
	p.sends("and now?")
	p.sees("Noted.")
	h.wantText(h.lastRequest(), "#21 was sent and answered, so do not send it again")
	h.wantText(h.run("history", "q=once"), "/search?q=once")
	h.wantSends(d, 1)
	h.wantAuditRecords(1, "SEND")
	h.wantSoundDatabase()
}

func TestFaultTheDiskIsFullForAKey(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.storeKey("first-key")
	settings := h.read(filepath.Join(h.dir, "config.toml"))
	set := h.withFileLimit("0", "secret", "set", "script")
	set.Stdin = strings.NewReader("second-key\n")
	h.wantFailure(set, "cannot write", freeSpace)
	if got := h.read(filepath.Join(h.dir, "config.toml")); got != settings {
		t.Errorf("the settings became %q", got)
	}
}

// makeReadOnly takes the right to write away from the home. It returns a function that makes commands which must obey
// that: under root, they run as nobody.
func (h faultHome) makeReadOnly() func(args ...string) *exec.Cmd {
	chmod := func(folder, file fs.FileMode) {
		must(h.T, filepath.WalkDir(h.dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() {
				return os.Chmod(path, folder)
			}
			return os.Chmod(path, file)
		}))
	}
	chmod(0o555, 0o444)
	h.Cleanup(func() { chmod(0o700, 0o600) })
	if os.Getuid() != 0 {
		return h.command
	}
	const nobody = 65534
	binary := h.read(program(h.T, "belay"))
	// A program cannot run while a process has it open for writing, as a child that another test forks meanwhile would.
	syscall.ForkLock.RLock()
	copied := filepath.Join(h.scratch, "belay")
	err := os.WriteFile(copied, []byte(binary), 0o600)
	syscall.ForkLock.RUnlock()
	must(h.T, err)
	for _, path := range []string{
		copied, filepath.Join(h.scratch, "model"), h.scratch, filepath.Dir(h.scratch),
		filepath.Dir(h.dir),
	} {
		must(h.T, os.Chmod(path, 0o755))
	}
	return func(args ...string) *exec.Cmd {
		command := h.command(args...)
		command.Path = copied
		command.Dir = h.scratch
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return command
	}
}

func TestFaultTheHomeIsReadOnly(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.fillForReading()
	h.dropLearnedSecrets()
	command := h.makeReadOnly()
	h.wantReadsToWork(command)
	for _, args := range [][]string{{"forget", "shop"}, {"ask", "hello"}, {"doctor"}, {"--engagement", "new", "ask", "hello"}} {
		h.wantFailure(command(args...), "set BELAY_HOME to a writable folder, or use --ephemeral")
	}
	h.runAtOnce(command("--ephemeral", "ask", "hello"), command("--demo", "scan"), command("engagement", "list"),
		command("redact", "model"))
}

func TestFaultEphemeralWritesNothing(t *testing.T) {
	t.Parallel()
	h, d, empty := newFaultHome(t), startShop(t), t.TempDir()
	h.setModel(sendingModel(t, d))
	settings := filepath.Join(h.dir, "config.toml")
	args := []string{"--config", settings, "--ephemeral", "--unsafe", "--burp", d.Burp.URL()}
	for _, more := range [][]string{
		{"import", h.write("first.har", har(0, 10))}, {"sync"}, {"scan"}, {"findings"},
		{"ask", "hello"}, {"serve", "--stdio"},
	} {
		command := commandIn("", "belay", append(args, more...)...)
		command.Dir = empty
		command.Env = []string{"HOME=" + empty, "TMPDIR=" + empty, "PATH=" + os.Getenv("PATH")}
		h.runAtOnce(command)
	}
	p := openPane(t, 80, 50, empty, args...)
	p.sees("Burp ● 20")
	p.sends("send it")
	p.answers("y")
	p.sees("Noted.")
	if written, _ := os.ReadDir(empty); len(written) > 0 {
		t.Errorf("belay wrote %v", written)
	}
	if written, _ := os.ReadDir(h.dir); len(written) > 1 {
		t.Errorf("belay wrote beside the settings: %v", written)
	}
}
