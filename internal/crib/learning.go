package crib

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/learn"
	"toolcrib/internal/search"
	"toolcrib/internal/store"
)

// FollowedBy labels a learned edge: To tends to be called right after From.
const FollowedBy = "FOLLOWED_BY"

// learningPatience is how long a serving process's searches wait for new lessons.
const learningPatience = time.Second

type learning struct {
	mu sync.Mutex
	// byMeaning and byKeywords are each made by the first search that needs them.
	byMeaning, byKeywords *learn.Follower

	sizes catalogSizes
}

func (c *Crib) openLearning(context.Context) error {
	c.finder.engine.Adjust = c.applyLearning
	c.finder.searched = append(c.finder.searched, c.logSearch)
	c.onTopic(store.Memories, func() {
		c.learning.mu.Lock()
		defer c.learning.mu.Unlock()
		c.learning.byMeaning.Changed()
		c.learning.byKeywords.Changed()
	})
	c.onTopic(store.Replaced, c.restartLearning)
	habits := c.addSource(&source{list: c.learnedEdges}, store.Successions)
	c.hooks.config = append(c.hooks.config, func(before, after *config.Config) {
		if before.Model != after.Model || !reflect.DeepEqual(before.Embeddings, after.Embeddings) {
			c.restartLearning()
		}
		if before.Learning != after.Learning {
			c.invalidate(habits)
		}
	})
	c.hooks.tidy = append(c.hooks.tidy, func(ctx context.Context) error { return c.store.TrimSearches(ctx, c.retentionStart()) })
	// First in the list is last in a sync, when the model is there.
	c.hooks.sync = slices.Insert(c.hooks.sync, 0, func(ctx context.Context, _ func(Progress)) ([]catalog.Fault, error) {
		c.absorbLessons(ctx)
		return nil, nil
	})
	return nil
}

func (c *Crib) restartLearning() {
	c.learning.mu.Lock()
	defer c.learning.mu.Unlock()
	c.learning.byMeaning, c.learning.byKeywords = nil, nil
}

func (c *Crib) follower(byMeaning bool) *learn.Follower {
	c.learning.mu.Lock()
	defer c.learning.mu.Unlock()
	slot, model := &c.learning.byKeywords, func(context.Context) (learn.Model, error) { return learn.Keywords(), nil }
	if byMeaning {
		slot, model = &c.learning.byMeaning, c.learningModel
	}
	if *slot == nil {
		*slot = learn.NewFollower(c.store, model, c.background, c.Log)
	}
	return *slot
}

func (c *Crib) learningModel(ctx context.Context) (learn.Model, error) {
	_, id, err := c.Embed(ctx, nil)
	return learn.Model{ID: id, Embed: func(ctx context.Context, texts []string) ([][]float32, error) {
		vectors, now, err := c.Embed(ctx, texts)
		if err == nil && now != id {
			err = errors.New("the model changed")
		}
		return vectors, err
	}}, err
}

// applyLearning never fails a search: without its history, a ranking is still a ranking.
func (c *Crib) applyLearning(ctx context.Context, s *search.Scoring) {
	if !c.Config().Learning {
		return
	}
	if s.Whole && c.callLog.hasLessons() { // the call just made counts in this search
		if err := c.flushCalls(ctx); err != nil {
			c.Log.Debug("cannot write the call log before a search", "error", err)
		}
	}
	patience := time.Duration(0)
	if c.Serving {
		patience = learningPatience
	}
	if mind := c.follower(s.Vector != nil).Mind(ctx, patience); mind != nil {
		if err := mind.Adjust(ctx, s); err != nil && ctx.Err() == nil {
			c.Log.Warn("cannot read what was learned", "error", err)
		}
	}
}

// absorbLessons embeds the new tasks now, so that the next search need not wait for that.
func (c *Crib) absorbLessons(ctx context.Context) {
	if c.Config().Learning {
		_, _, noModel := c.Embed(ctx, nil)
		c.follower(noModel == nil).Mind(ctx, 0)
	}
}

func (c *Crib) learnedEdges(ctx context.Context) (listing catalog.Listing, _ error) {
	if !c.Config().Learning {
		return listing, nil
	}
	habits, err := c.store.Habits(ctx)
	for _, habit := range habits {
		listing.Edges = append(listing.Edges, catalog.Edge{From: habit.Earlier, To: habit.Later, Relation: FollowedBy, Origin: catalog.Learned})
	}
	return listing, err
}

// Forget drops what was learned of one entry, or of all for "". The logs stay.
func (c *Crib) Forget(ctx context.Context, who, name string) (forgotten string, err error) {
	if err := c.flushCalls(ctx); err != nil {
		return "", storeError(err)
	}
	if name == "" {
		err = c.ForgetChainLearning(ctx)
	} else if _, unknown := c.store.MemoryOf(ctx, name); unknown != nil { // else it may be an entry that is gone
		var entry *catalog.Entry
		if entry, err = c.lookUp(ctx, catalog.Caller{ID: catalog.LocalID, Person: true}, name); err == nil {
			name = entry.Name
		}
	}
	if err != nil {
		return "", err
	}
	if err := c.store.Forget(ctx, name); err != nil {
		return "", storeError(err)
	}
	c.refresh(ctx)
	return name, c.Audit(ctx, who, "forget", cmp.Or(name, "everything"), "")
}
