package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/store"
	"belay/internal/wait"
)

// ErrWatchedElsewhere says that another process imports the watched folder.
var ErrWatchedElsewhere = errors.New("another belay watches the folder; what it imports shows up here too")

// A Folder imports the files in one folder as they appear or change. It is for
// one goroutine at a time.
type Folder struct {
	store   *store.Store
	path    string
	lock    *flock.Flock                 // nil for a store in memory
	done    map[string]store.FileVersion // nil until this process holds the lock
	growing map[string]store.FileVersion // as they were at the last look
	told    map[string]string            // the last problem with each path
}

// NewFolder returns a folder that has not been looked at yet.
func NewFolder(st *store.Store, path string) *Folder {
	f := &Folder{store: st, path: path, told: map[string]string{}}
	if st.Dir() != "" {
		f.lock = flock.New(filepath.Join(st.Dir(), "watch.lock"))
	}
	return f
}

// Run looks every interval until ctx ends, and takes over when another belay stops.
func (f *Folder) Run(ctx context.Context, interval time.Duration, tell func(string)) {
	defer f.release()
	for {
		if err := f.look(ctx, tell); ctx.Err() == nil && !errors.Is(err, ErrWatchedElsewhere) && f.isNews(f.path, err) {
			tell(err.Error())
		}
		if wait.For(ctx, interval) != nil {
			return
		}
	}
}

// Once imports the files that do not change during a pause.
func (f *Folder) Once(ctx context.Context, pause time.Duration, tell func(string)) error {
	defer f.release()
	if err := f.look(ctx, tell); err != nil || len(f.growing) == 0 {
		return err
	}
	if wait.For(ctx, pause) != nil {
		return ctx.Err()
	}
	err := f.look(ctx, tell)
	for path := range f.growing {
		tell(filepath.Base(path) + ": still being written, so left for the next sync")
	}
	return err
}

func (f *Folder) hold(ctx context.Context) (err error) {
	if f.done != nil {
		return nil
	}
	if f.lock != nil {
		if locked, err := f.lock.TryLock(); err != nil {
			return err
		} else if !locked {
			return ErrWatchedElsewhere
		}
	}
	done, err := f.store.WatchedFiles.All(ctx)
	if err == nil {
		f.done = done
	}
	return err
}

func (f *Folder) release() {
	if f.done = nil; f.lock != nil {
		_ = f.lock.Unlock() // it ends with the process anyway
	}
}

// Entries lists the folder, and imports nothing.
func (f *Folder) Entries() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the watched folder %s: %w; create it, or correct burp.watch", f.path, withoutPath(err))
	}
	return entries, f.checkOwner()
}

// look imports the files that are new or changed, and as they were at the last look.
func (f *Folder) look(ctx context.Context, tell func(string)) error {
	if err := f.hold(ctx); err != nil {
		return err
	}
	entries, err := f.Entries()
	if err != nil {
		return err
	}
	claimed := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ownerFile })
	before := f.growing
	f.growing = map[string]store.FileVersion{}
	for _, entry := range entries {
		path := filepath.Join(f.path, entry.Name())
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || isScratch(entry.Name()) {
			continue
		}
		if !claimed {
			if err := f.claim(); err != nil {
				return err
			}
			claimed = true
		}
		switch version := (store.FileVersion{Size: info.Size(), Modified: info.ModTime().UnixNano()}); version {
		case f.done[path]:
		case before[path]:
			f.take(ctx, path, version, tell)
		default:
			f.growing[path] = version
		}
	}
	return ctx.Err()
}

// isScratch knows the names that editors and browsers write to before renaming.
func isScratch(name string) bool {
	return name[0] == '.' || strings.HasSuffix(name, "~") || slices.Contains([]string{".tmp", ".part", ".crdownload"}, filepath.Ext(name))
}

// take says one line about a file. Unless the fault is in its content, it is tried again.
func (f *Folder) take(ctx context.Context, path string, version store.FileVersion, tell func(string)) {
	var parts []string
	counts, err := f.importFile(ctx, path, func(warning string) {
		if parts == nil {
			parts = []string{warning}
		}
	})
	if _, bad := errors.AsType[badFile](err); err == nil || bad {
		f.done[path] = version
		err = errors.Join(err, f.store.WatchedFiles.Set(ctx, path, version))
	}
	if ctx.Err() != nil || !f.isNews(path, err) && err != nil && counts.Added+counts.Completed == 0 {
		return
	}
	if err == nil || counts != (Imported{}) {
		parts = slices.Insert(parts, 0, counts.String())
	}
	if counts.Advice != "" {
		parts = append(parts, counts.Advice)
	}
	if err != nil {
		parts = append(parts, err.Error())
	}
	tell(filepath.Base(path) + ": " + strings.Join(parts, "; "))
}

func (f *Folder) importFile(ctx context.Context, path string, warn func(string)) (Imported, error) {
	file, err := os.Open(path)
	if err != nil {
		return Imported{}, withoutPath(err)
	}
	defer func() { _ = file.Close() }()
	return Import(ctx, f.store, file, warn)
}

// isNews reports whether err is another problem than the last with a path.
func (f *Folder) isNews(path string, err error) bool {
	if err == nil {
		delete(f.told, path)
		return false
	}
	was := f.told[path]
	f.told[path] = err.Error()
	return was != err.Error()
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
