package journal

import (
	"cmp"
	"slices"
	"sync"
)

// Closed holds the journals that were closed while the store took no writes, as on a full disk, until it does.
// It is safe for concurrent use.
type Closed struct {
	mu       sync.Mutex
	journals []*Journal
}

// Add releases a chat as soon as all of it is saved.
func (c *Closed) Add(j *Journal) {
	c.mu.Lock()
	c.journals = append(c.journals, j)
	c.mu.Unlock()
	_ = c.Save() // each turn has said that it is not saved, and closing the agent says so again
}

// Drop releases the chats that match, without the turns that wait to be saved.
func (c *Closed) Drop(matches func(*Journal) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.release(matches)
}

// Save tries again to save each chat, and returns why one is still not saved.
func (c *Closed) Save() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.release(func(j *Journal) bool {
		failure := j.Flush()
		err = cmp.Or(failure, err)
		return failure == nil
	})
	return err
}

func (c *Closed) release(done func(*Journal) bool) {
	c.journals = slices.DeleteFunc(c.journals, func(j *Journal) bool {
		if !done(j) {
			return false
		}
		j.held.Release()
		return true
	})
}
