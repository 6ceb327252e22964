"""The model behind the headline, in which the strata share information.

For recovery stratum j, y_j is the logit of the capture probability and x_j the log of the expected number of unmarked
individuals that were missed, so the unmarked catch is Poisson with mean exp(x_j + y_j). As in Bonner and Schwarz
(2011), x and y vary smoothly across the strata, with independent errors besides.

- `priors`: the normal priors of x and y, and their unknown standard deviations;
- `travel`: the recaptures, given y and the distribution of the lag from release to recovery;
- `sites`: the normal approximation to each count's likelihood, and the outlier components;
- `fitting`: expectation propagation, which combines them;
- `posterior`: independent draws from the result.
"""
