package eval

import "math"

// depth is how many results are scored.
const depth = 10

// Scores are means over queries. A result is relevant or it is not.
type Scores struct {
	Hit    float64 `json:"hit@1"`
	NDCG   float64 `json:"ndcg@10"`
	MAP    float64 `json:"map@10"`
	Recall float64 `json:"recall@10"`

	count float64
}

// add takes one query's ranking into the means. Average precision divides by
// the number of relevant tools, even where that is more than depth.
func (s *Scores) add(ranked, relevant []string) {
	wanted := map[string]bool{}
	for _, name := range relevant {
		wanted[name] = true
	}
	var hit, found, gain, ideal, precision float64
	for i := range depth {
		discount := 1 / math.Log2(float64(i+2))
		if i < len(wanted) {
			ideal += discount
		}
		if i < len(ranked) && wanted[ranked[i]] {
			found++
			gain += discount
			precision += found / float64(i+1)
		}
		if i == 0 {
			hit = found
		}
	}
	s.count++
	s.Hit += (hit - s.Hit) / s.count
	s.NDCG += (gain/ideal - s.NDCG) / s.count
	s.MAP += (precision/float64(len(wanted)) - s.MAP) / s.count
	s.Recall += (found/float64(len(wanted)) - s.Recall) / s.count
}

func (s *Scores) figures(suffix string) []Figure {
	return []Figure{{"hit@1" + suffix, s.Hit}, {"nDCG@10" + suffix, s.NDCG}, {"mAP@10" + suffix, s.MAP}, {"recall@10" + suffix, s.Recall}}
}
