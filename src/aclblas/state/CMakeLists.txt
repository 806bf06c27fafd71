tilewright_part(acl_state)
