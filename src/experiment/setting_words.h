/* A profile's settings as people call them. Each takes the last part of a key, such as
 * "WriteRatio". Pure. Free what is returned. */
#pragma once

/* What heads a column of its values: "queue depth", "writes". */
char *setting_noun(const char *element);

/* A value in that column: "30%", "on". A size or a count must come as it is to be shown. */
char *setting_value(const char *element, const char *value);

/* Both together: "30% writes", "reads", "2 threads", "queue depth 8". */
char *setting_phrase(const char *element, const char *value);
