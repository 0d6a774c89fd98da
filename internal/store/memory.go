package store

import (
	"context"
	"database/sql"
)

// ReturnMemory replaces the idle connections by a new one, since SQLite's memory for a connection never shrinks after a large
// query. One stays open throughout: closing the last would make SQLite fold its log into the file.
func (s *Store) ReturnMemory(ctx context.Context) error {
	pool := s.db.pool
	var held []*sql.Conn
	defer func() {
		pool.SetMaxIdleConns(0) // so that the pool closes what it gets back
		for i, conn := range held {
			if i == len(held)-1 {
				pool.SetMaxIdleConns(maxIdle)
			}
			_ = conn.Close()
		}
		pool.SetMaxIdleConns(maxIdle)
	}()
	for range pool.Stats().Idle + 1 {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return err
		}
		held = append(held, conn)
	}
	_, err := held[len(held)-1].ExecContext(ctx, `PRAGMA schema_version`) // a read joins the log
	return err
}
