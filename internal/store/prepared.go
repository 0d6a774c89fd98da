package store

import (
	"context"
	"database/sql"
	"sync"
)

// maxIdle connections stay open. Each one that is opened parses the whole schema.
const maxIdle = 6

// prepared keeps the statements of the small queries that every tool call makes,
// which take longer to parse than to run. They close with the database.
type prepared struct {
	db         *sql.DB
	statements sync.Map
}

func (p *prepared) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if kept, found := p.statements.Load(query); found {
		return kept.(*sql.Stmt), nil
	}
	fresh, err := p.db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if kept, found := p.statements.LoadOrStore(query, fresh); found {
		return kept.(*sql.Stmt), fresh.Close()
	}
	return fresh, nil
}

// QueryContext looks at ctx only before it starts, since watching it costs a goroutine.
func (p *prepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return statement.QueryContext(context.WithoutCancel(ctx), args...)
}
