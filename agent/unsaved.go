package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// unsavedChats holds the chats that were closed while the store took no writes, as on a full disk, until it does.
type unsavedChats struct {
	mu       sync.Mutex
	journals []*journal
}

// close releases a chat as soon as all of it is saved.
func (u *unsavedChats) close(j *journal) {
	u.mu.Lock()
	u.journals = append(u.journals, j)
	u.mu.Unlock()
	_ = u.save() // each turn has said that it is not saved, and Agent.Close says so again
}

// drop releases the chats that match, without the turns that wait to be saved.
func (u *unsavedChats) drop(matches func(*journal) bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.journals = slices.DeleteFunc(u.journals, func(j *journal) bool {
		if !matches(j) {
			return false
		}
		j.held.Release()
		return true
	})
}

func (u *unsavedChats) save() (err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	var left []*journal
	for _, j := range u.journals {
		j.add()
		if failure := j.err(); failure != nil {
			left, err = append(left, j), failure
		} else {
			j.held.Release()
		}
	}
	u.journals = left
	return err
}

// Unsaved tries to store what the store has refused so far: turns of this chat and of closed
// ones, a mode and hidden values. It returns why any of that would be lost if belay ended now.
func (c *Chat) Unsaved(ctx context.Context) error {
	if c.journal.err() != nil {
		c.journal.add()
	}
	if err := c.journal.err(); err != nil {
		return fmt.Errorf("the last turns of this chat are not saved: %w", err)
	}
	return c.agent.unsaved(ctx)
}

func (a *Agent) unsaved(ctx context.Context) error {
	err := a.closedChats.save()
	if err != nil {
		err = fmt.Errorf("the last turns of a chat are not saved: %w", err)
	}
	return errors.Join(err, a.vault.StoreChoices(ctx))
}
