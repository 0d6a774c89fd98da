package ui

import (
	"context"
	"fmt"
)

// Then is how a job in the background hands over its outcome. The job must not touch its component's state, but do may:
// the root calls it on the screen's goroutine, with the State as it is by then.
func Then(do Action) Intent { return do }

// IfWanted is Then for a job that the component cancels when it no longer wants the outcome.
func IfWanted(job context.Context, do Action) Intent {
	return Then(func(s State) Intent {
		if job.Err() != nil {
			return nil
		}
		return do(s)
	})
}

// IfStillIn drops the outcome of a job if the tester has left a scene meanwhile.
func IfStillIn(scene SceneID, outcome Intent) Intent {
	return Then(func(s State) Intent {
		if s.Focus != scene {
			return nil
		}
		return outcome
	})
}

// Change runs a job that the next message must not overtake.
func Change(job func() Intent) Intent {
	return All(HoldMessages{}, Run(func() Intent { return All(ReleaseMessages{}, job()) }))
}

// Report runs a job in the background, and then says its notice or its error in the chat.
func Report(job func() (notice string, err error)) Intent {
	return Run(func() Intent {
		notice, err := job()
		if err != nil {
			return Fail(err)
		}
		return Notice(notice)
	})
}

// Stream runs a long job, as Go does. The intents that the job sends are carried out in order, all that are ready in one
// frame, and the one that it returns last. send blocks while the buffer is full, until ctx ends.
func Stream(ctx context.Context, buffer int, job func(send func(Intent)) Intent) Intent {
	intents := make(chan Intent, buffer)
	var result Intent // set before intents is closed
	var await Run
	await = func() Intent {
		first, open := <-intents
		if !open {
			return result
		}
		ready := Sequence{first}
		for range len(intents) {
			ready = append(ready, <-intents)
		}
		return append(ready, await)
	}
	return All(Go(func() {
		defer close(intents)
		result = job(func(intent Intent) {
			select {
			case intents <- intent:
			case <-ctx.Done():
			}
		})
	}), await)
}

// RenameChat runs a job that renames a saved chat.
func RenameChat(rename func(context.Context) error) Intent {
	return All(InOrder(func(ctx context.Context) Intent {
		if err := rename(ctx); err != nil {
			return Flash(err.Error())
		}
		return nil
	}), ChatsChanged{})
}

// DeleteChat runs a job that deletes a saved chat. A failure also goes into the chat, where the next key does not clear it.
func DeleteChat(remove func(context.Context) error) Intent {
	return All(InOrder(func(ctx context.Context) Intent {
		if err := remove(ctx); err != nil {
			return All(Flash(err.Error()), Fail(fmt.Errorf("deleting the chat: %w", err)))
		}
		return nil
	}), ChatsChanged{})
}
