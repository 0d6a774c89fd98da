package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"belay/config"
	"belay/internal/lazyregexp"
)

const (
	logName  = "audit.jsonl"
	headName = "audit.head"
	lockName = "audit.lock"
	keyName  = "chain.key" // this name survives rm audit.*, and so shows that there was a log

	lockTimeout = 10 * time.Second

	// StartAnew tells the tester what to do about a log that cannot be repaired.
	StartAnew = "move audit.* and " + keyName + " out of the engagement's folder to start a new log"
)

var rolledPattern = lazyregexp.New(`^audit\.(\d{1,18})\.jsonl$`)

func rolledName(number int64) string { return fmt.Sprintf("audit.%06d.jsonl", number) }

// A logFolder is the engagement's folder, which holds the log's files.
type logFolder struct{ paths config.Paths }

func (f logFolder) path(name string) string { return filepath.Join(f.paths.Engagement, name) }

// read returns a file's content, or nil if the file does not exist.
func (f logFolder) read(name string) ([]byte, error) {
	data, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// rolledFiles returns the names of the rolled files, oldest first, and the highest number among them.
func (f logFolder) rolledFiles() (names []string, highest int64, err error) {
	entries, err := os.ReadDir(f.paths.Engagement)
	numbers := map[string]int64{}
	for _, entry := range entries {
		if match := rolledPattern().FindStringSubmatch(entry.Name()); match != nil {
			numbers[match[0]], _ = strconv.ParseInt(match[1], 10, 64) // 18 digits always fit
			names = append(names, match[0])
			highest = max(highest, numbers[match[0]])
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
	return names, highest, err
}

// hasRecords says whether any file of the log holds anything.
func (f logFolder) hasRecords() bool {
	names, _, _ := f.rolledFiles()
	info, err := os.Stat(f.path(logName))
	return len(names) > 0 || err == nil && info.Size() > 0
}

// lock keeps other belays from the log. The system releases the lock if the process dies.
func (f logFolder) lock() (unlock func(), err error) {
	lock := flock.New(f.path(lockName))
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	_, err = lock.TryLockContext(ctx, time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		err = &stateError{"another belay holds the log and does not let go; if it is suspended, resume or quit it"}
	}
	return func() { _ = lock.Unlock() }, err
}

// A stateError says what is wrong with the log's files, and what to do.
type stateError struct{ text string }

func (e *stateError) Error() string { return e.text }

func (f logFolder) keeper() *config.SealedSecrets { return &config.SealedSecrets{Paths: f.paths} }

// key returns the log's key, or "" if there is none.
func (f logFolder) key() (string, error) {
	key, err := f.keeper().Read(keyName)
	if errors.Is(err, config.ErrSealed) {
		err = &stateError{fmt.Sprintf("the log's key %v; restore the master key, or %s", err, StartAnew)}
	}
	return key, err
}

func (f logFolder) errNoKey() error {
	return &stateError{fmt.Sprintf("the log's key %s is missing; restore it, or %s", f.path(keyName), StartAnew)}
}

// sync waits until a file is on the disk.
func (f logFolder) sync(name string) error {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// syncFolder puts a new file's name on the disk. Some systems cannot do that, and do not need to.
func (f logFolder) syncFolder() {
	if dir, err := os.Open(f.paths.Engagement); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// headSize is fixed and within one sector, so that a new head replaces the old one in one step.
const headSize = 256

// A head says where the log ends.
type head struct {
	Version int    `json:"v"`
	Seq     int64  `json:"seq"`
	Size    int64  `json:"size"` // of the current file; if the file has another size, the writer reads it
	Last    string `json:"prev"`
}

func headAt(last chainLink, size int64) head {
	return head{Version: version, Seq: last.seq, Size: size, Last: last.mac}
}

func (h head) lastLink() chainLink { return chainLink{seq: h.Seq, mac: h.Last} }

var errNewer = &stateError{"the log was written by a newer belay; update this one"}

// openHead parses a head. It returns a *stateError unless the key's holder wrote the data.
func (f logFolder) openHead(s signer, data []byte) (h head, err error) {
	data = trimLine(data)
	problem := "is missing"
	if len(data) > 0 {
		err = json.Unmarshal(data, &h)
		problem = "was edited, or is another log's"
	}
	if _, genuine := s.check(headLabel, data); genuine && err == nil {
		return h, nil
	}
	if h.Version > version {
		return head{}, errNewer
	}
	const format = "the head %s %s, so a cut at the log's end cannot be ruled out; restore it, or %s"
	return head{}, &stateError{fmt.Sprintf(format, f.path(headName), problem, StartAnew)}
}

func (f logFolder) writeHead(s signer, h head) error {
	line, _, err := s.sign(headLabel, h)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(f.path(headName), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-*s\n", headSize-1, bytes.TrimSpace(line))
	return errors.Join(err, file.Close())
}
