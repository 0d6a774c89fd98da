package store

import (
	"context"
	"database/sql"
)

// WatchedFiles records which files of the watched folder were imported.
type WatchedFiles struct{ db *database }

// A FileVersion tells one state of a file from another.
type FileVersion struct{ Size, Modified int64 }

// All returns, by path, the files of watched folders as they were last imported.
func (s WatchedFiles) All(ctx context.Context) (map[string]FileVersion, error) {
	files := map[string]FileVersion{}
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var path string
		var v FileVersion
		err := rows.Scan(&path, &v.Size, &v.Modified)
		files[path] = v
		return err
	}, `SELECT path, size, modified FROM watched_files`)
	return files, err
}

// Set notes that one version of a file was imported, as far as it could be read.
func (s WatchedFiles) Set(ctx context.Context, path string, v FileVersion) error {
	return s.db.writeQuietly(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT OR REPLACE INTO watched_files VALUES (?, ?, ?)`, path, v.Size, v.Modified)
	})
}
