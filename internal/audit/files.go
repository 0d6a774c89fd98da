package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"belay/config"
)

const (
	logName  = "audit.jsonl"
	headName = "audit.head"
	lockName = "audit.lock"
	keyName  = "chain.key" // it outlasts rm audit.*, and shows that there was a log

	lockPatience = 10 * time.Second

	// StartAnew is the way out of a log that cannot be mended.
	StartAnew = "move audit.* and " + keyName + " out of the engagement's folder to start a new log"
)

var rolledPattern = regexp.MustCompile(`^audit\.(\d{1,18})\.jsonl$`)

func rolledName(number int64) string { return fmt.Sprintf("audit.%06d.jsonl", number) }

// A folder is the engagement's.
type folder struct{ paths config.Paths }

func (f folder) path(name string) string { return filepath.Join(f.paths.Engagement, name) }

// read returns nothing for a file that is not there.
func (f folder) read(name string) ([]byte, error) {
	data, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// rolled returns the names of the rolled files, oldest first, and the highest number among them.
func (f folder) rolled() (names []string, highest int64, err error) {
	entries, err := os.ReadDir(f.paths.Engagement)
	numbers := map[string]int64{}
	for _, entry := range entries {
		if match := rolledPattern.FindStringSubmatch(entry.Name()); match != nil {
			numbers[match[0]], _ = strconv.ParseInt(match[1], 10, 64) // 18 digits always fit
			names, highest = append(names, match[0]), max(highest, numbers[match[0]])
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
	return names, highest, err
}

// hasRecords says whether any file of the log holds anything.
func (f folder) hasRecords() bool {
	names, _, _ := f.rolled()
	info, err := os.Stat(f.path(logName))
	return len(names) > 0 || err == nil && info.Size() > 0
}

// lock keeps other belays from the log. The system ends it with its process.
func (f folder) lock() (unlock func(), err error) {
	lock := flock.New(f.path(lockName))
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	if _, err = lock.TryLockContext(ctx, time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		err = &stateError{"another belay holds the log and does not let go; if it is suspended, resume or quit it"}
	}
	return func() { _ = lock.Unlock() }, err
}

// A stateError says what is wrong with the log's files, and what to do.
type stateError struct{ text string }

func (e *stateError) Error() string { return e.text }

func (f folder) keeper() *config.Keeper { return &config.Keeper{Paths: f.paths} }

// key returns "" if there is none.
func (f folder) key() (string, error) {
	key, err := f.keeper().Read(keyName)
	if errors.Is(err, config.ErrSealed) {
		err = &stateError{fmt.Sprintf("the log's key %v; restore the master key, or %s", err, StartAnew)}
	}
	return key, err
}

func (f folder) errNoKey() error {
	return &stateError{fmt.Sprintf("the log's key %s is missing; restore it, or %s", f.path(keyName), StartAnew)}
}

// sync waits until a file is on the disk.
func (f folder) sync(name string) error {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// syncNames makes a new file's name last. Some systems cannot, and need not.
func (f folder) syncNames() {
	if dir, err := os.Open(f.paths.Engagement); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}
