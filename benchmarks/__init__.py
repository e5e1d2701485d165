"""Speed, beside the peers. Run it on an idle machine: make bench"""
