package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/lockfile"
	"belay/internal/store"
	"belay/internal/userfile"
	"belay/internal/wait"
)

// ErrWatchedElsewhere says that another process imports the watched folder.
var ErrWatchedElsewhere = errors.New("another belay watches the folder; what it imports shows up here too")

// A Folder imports the files in one folder as they appear or change. It is for
// one goroutine at a time.
type Folder struct {
	store    *store.Store
	path     string
	lock     lockfile.Lock
	imported map[string]store.FileVersion // nil until this process holds the lock
	growing  map[string]store.FileVersion // as they were at the last scan
	problems map[string]string            // the last problem with each path
}

// NewFolder returns a folder that has not been read yet.
func NewFolder(st *store.Store, path string) *Folder {
	return &Folder{store: st, path: path, lock: lockfile.New(st.Dir(), "watch.lock"), problems: map[string]string{}}
}

// Run scans the folder every interval until ctx ends, and takes over when another belay stops.
func (f *Folder) Run(ctx context.Context, interval time.Duration, tell func(string)) {
	defer f.release()
	tellOfFile := func(name string, report FileReport) { tell(name + ": " + report.String()) }
	for {
		if err := f.scan(ctx, tellOfFile); ctx.Err() == nil && !errors.Is(err, ErrWatchedElsewhere) && f.isNewProblem(f.path, err) {
			tell(err.Error())
		}
		if wait.For(ctx, interval) != nil {
			return
		}
	}
}

// Once imports the files that do not change during a pause.
func (f *Folder) Once(ctx context.Context, pause time.Duration, tell func(name string, report FileReport)) error {
	defer f.release()
	if err := f.scan(ctx, tell); err != nil || len(f.growing) == 0 {
		return err
	}
	if wait.For(ctx, pause) != nil {
		return ctx.Err()
	}
	err := f.scan(ctx, tell)
	for path := range f.growing {
		tell(filepath.Base(path), FileReport{Err: errors.New("still being written, so left for the next sync")})
	}
	return err
}

func (f *Folder) acquire(ctx context.Context) (err error) {
	if f.imported != nil {
		return nil
	}
	if err := f.lock.Take(ErrWatchedElsewhere); err != nil {
		return err
	}
	imported, err := f.store.WatchedFiles.All(ctx)
	if err == nil {
		f.imported = imported
	}
	return err
}

func (f *Folder) release() {
	f.imported = nil
	_ = f.lock.Release() // it ends with the process anyway
}

// Entries lists the folder, and imports nothing.
func (f *Folder) Entries() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the watched folder %s: %w; create it, or correct burp.watch", f.path, withoutPath(err))
	}
	return entries, f.checkOwner()
}

// scan imports the files that are new or changed, once they are as they were at the last scan.
func (f *Folder) scan(ctx context.Context, tell func(string, FileReport)) error {
	if err := f.acquire(ctx); err != nil {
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
		if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || isTemporary(entry.Name()) {
			continue
		}
		if !claimed {
			if err := f.claim(); err != nil {
				return err
			}
			claimed = true
		}
		switch version := (store.FileVersion{Size: info.Size(), Modified: info.ModTime().UnixNano()}); version {
		case f.imported[path]:
		case before[path]:
			f.importAndTell(ctx, path, version, tell)
		default:
			f.growing[path] = version
		}
	}
	return ctx.Err()
}

// isTemporary knows the names that editors and browsers write to before renaming.
func isTemporary(name string) bool {
	unfinished := []string{".tmp", ".part", ".crdownload"}
	return name[0] == '.' || strings.HasSuffix(name, "~") || slices.Contains(unfinished, filepath.Ext(name))
}

// importAndTell imports a file and passes on its report.
// A file that fails is tried again, unless the fault is in its content.
func (f *Folder) importAndTell(ctx context.Context, path string, version store.FileVersion, tell func(string, FileReport)) {
	report := ImportFile(ctx, f.store, path)
	if _, bad := errors.AsType[contentError](report.Err); report.Err == nil || bad {
		f.imported[path] = version
		report.Err = errors.Join(report.Err, f.store.WatchedFiles.Set(ctx, path, version))
	}
	if ctx.Err() != nil || !f.isNewProblem(path, report.Err) && report.Err != nil && report.Added+report.Completed == 0 {
		return
	}
	tell(filepath.Base(path), report)
}

// isNewProblem reports whether err is a problem, and another than the last one with the path.
func (f *Folder) isNewProblem(path string, err error) bool {
	if err == nil {
		delete(f.problems, path)
		return false
	}
	was := f.problems[path]
	f.problems[path] = err.Error()
	return was != err.Error()
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// ownerFile names the engagement that a watched folder feeds. Without it, a
// folder in the main settings would bring one client's traffic to every other.
const ownerFile = ".belay-engagement"

// checkOwner refuses a folder that feeds another engagement.
func (f *Folder) checkOwner() error {
	path := filepath.Join(f.path, ownerFile)
	written, err := userfile.Read(path)
	owner := strings.TrimSpace(string(written))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot tell whose the watched folder is: %w; make that file readable", err)
	case f.store.Dir() != "" && strings.EqualFold(owner, filepath.Base(f.store.Dir())):
		return nil
	}
	return fmt.Errorf("the watched folder holds the exports of the engagement %q, so they are not imported here; "+
		"set burp.watch to another folder in this engagement's settings, or delete %s to hand it over", owner, path)
}

// claim makes the folder this engagement's, unless another engagement was first.
// It may write nothing: the store may be in memory, or the folder read-only.
func (f *Folder) claim() error {
	if f.store.Dir() == "" {
		return nil
	}
	err := userfile.WriteNew(filepath.Join(f.path, ownerFile), func(w io.Writer) error {
		_, err := fmt.Fprintln(w, filepath.Base(f.store.Dir()))
		return err
	})
	if err != nil {
		return f.checkOwner()
	}
	return nil
}
