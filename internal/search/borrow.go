package search

// lenders is how many keyword matches stand in for text that the model cannot read.
const lenders = 3

// borrowedVector is the query's vector with a share of it replaced by what its
// best keyword matches mean. Their names are in English, so a Korean query then
// reaches the tools that are like them and share none of its words. The loan
// counts only as far as those matches are sure, from 0 to 1.
func (s *Scoring) borrowedVector(share, sure float32) []float32 {
	space, best := s.index.space, newShortlist(lenders, 0)
	for i, score := range s.bm25 {
		if score > best.floor && space.has(i) && s.allowed(s.index.entries[i]) {
			best.offer(Match{Score: score, position: int32(i)})
		}
	}
	vector := make([]float32, len(s.Vector))
	for _, m := range best.best() {
		weight := m.Score * m.Score * space.scales[m.position]
		for j, number := range space.row(int(m.position)) {
			vector[j] += weight * float32(number)
		}
	}
	normalize(vector)
	for j, own := range s.Vector {
		vector[j] = share*sure*vector[j] + (1-share)*own
	}
	return vector
}
